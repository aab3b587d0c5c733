// Keeps a live page current. It asks for the page again, and changes only what the server draws differently
// from last time, so whatever the reader or another script has done to the rest stays.
"use strict";

const Refresh = (() => {
  const TIMEOUT_MS = 20_000;
  const RETRY_MS = 3000;
  const FIELDS = "input, select, textarea";
  // Answers to what the reader sent. A refresh sends nothing, so its page lacks them.
  const REFUSALS = "form .errorlist, form [role=alert]";
  const ANSWERS = `[data-message], ${REFUSALS}`;
  // A script has filled these in, so they are replaced whole or not at all.
  const WHOLE = "time, .viewer, .live-board";

  // For each element on the page, the server's last drawing of it.
  const drawings = new WeakMap();
  const formsInUse = new WeakSet([...document.querySelectorAll(REFUSALS)].map((error) => error.closest("form")));
  const answers = new WeakSet(document.querySelectorAll(ANSWERS));
  let timer = null;
  let asking = null;

  function remember(element, drawing) {
    drawings.set(element, drawing);
    [...element.children].forEach((child, index) => remember(child, drawing.children[index]));
    return element;
  }

  const make = (drawing) => remember(document.importNode(drawing, true), drawing);
  const kindOf = (drawing) => [drawing.tagName, drawing.getAttribute("id"), drawing.getAttribute("name")].join();

  // What to know an element by among its siblings, from the surest sign to the weakest.
  const SIGNS = [
    (drawing) => [drawing.outerHTML],
    (drawing) =>
      [...drawing.querySelectorAll("[id], form[action], a[href]")].map((inner) =>
        ["id", "action", "href"].map((name) => inner.getAttribute(name)).join(),
      ),
    (drawing) => [drawing.getAttribute("class")],
    (drawing) => [drawing.classList[0]],
  ];

  // Maps each new drawing to the element that shows it already, where there is one.
  function pair(elements, wanted) {
    const pairs = new Map();
    const free = new Set(elements);
    for (const signsOf of SIGNS) {
      const keysOf = (drawing) => signsOf(drawing).map((sign) => `${kindOf(drawing)} ${sign}`);
      const bearers = new Map();
      for (const element of free) {
        for (const key of keysOf(drawings.get(element))) bearers.get(key)?.push(element) ?? bearers.set(key, [element]);
      }
      for (const drawing of wanted.filter((each) => !pairs.has(each))) {
        const found = keysOf(drawing).flatMap((key) => bearers.get(key)?.find((each) => free.has(each)) ?? []);
        if (free.delete(found[0])) pairs.set(drawing, found[0]);
      }
    }
    return pairs;
  }

  function patchChildren(parent, drawing) {
    // An element without a drawing was added by someone else.
    const ours = [...parent.children].filter((child) => drawings.has(child) && !answers.has(child));
    const pairs = pair(ours, [...drawing.children]);
    const kept = new Set(pairs.values());
    for (const child of [...parent.childNodes]) {
      if (child.nodeType === Node.TEXT_NODE || (ours.includes(child) && !kept.has(child))) child.remove();
    }
    let next = parent.firstChild;
    for (const wanted of drawing.childNodes) {
      while (next && !kept.has(next) && next.nextSibling) next = next.nextSibling;
      const element = pairs.get(wanted);
      if (element === next) next = next.nextSibling;
      else if (element) parent.insertBefore(element, next);
      else if (wanted.nodeType === Node.ELEMENT_NODE) parent.insertBefore(make(wanted), next);
      else if (wanted.nodeType === Node.TEXT_NODE) parent.insertBefore(wanted.cloneNode(), next);
    }
    for (const [wanted, element] of pairs) patch(element, wanted);
  }

  function isInUse(element) {
    const forms = [...element.querySelectorAll("form")];
    return element.contains(document.activeElement) || forms.some((form) => formsInUse.has(form));
  }

  function patchAttributes(element, was, drawing) {
    for (const name of new Set([...was.getAttributeNames(), ...drawing.getAttributeNames()])) {
      const value = drawing.getAttribute(name);
      if (value === was.getAttribute(name) || (name === "open" && value === null && isInUse(element))) continue;
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }
  }

  function isLeftAlone(element, drawing) {
    // A hidden field says what the reader was shown when they began, such as which version of the rules.
    if (element.matches(FIELDS)) return element.type === "hidden" || formsInUse.has(element.form);
    // boards.js is moving its pieces.
    return element.dataset.game && element.dataset.game === drawing.dataset.game;
  }

  function patch(element, drawing) {
    const was = drawings.get(element);
    if (was.isEqualNode(drawing) || isLeftAlone(element, drawing)) return;
    if (element.matches(WHOLE)) return element.replaceWith(make(drawing));
    drawings.set(element, drawing);
    patchAttributes(element, was, drawing);
    patchChildren(element, drawing);
  }

  function show(page) {
    // An element that moves among its siblings forgets both of these.
    const focused = document.activeElement;
    const scrolled = [...document.body.querySelectorAll("*")]
      .filter((element) => element.scrollLeft || element.scrollTop)
      .map((element) => [element, element.scrollLeft, element.scrollTop]);
    document.title = page.title;
    patch(document.body, page.body);
    for (const [element, left, top] of scrolled) element.scrollTo(left, top);
    if (document.activeElement !== focused) {
      (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
    }
    htmx.process(document.body);
    document.dispatchEvent(new Event("refreshed"));
  }

  // Takes "lost", "gone" or nothing.
  function warn(trouble) {
    for (const notice of document.querySelectorAll("[data-trouble]")) notice.hidden = notice.dataset.trouble !== trouble;
  }

  function address() {
    const form = document.querySelector("form[data-refresh-with]");
    if (!form) return location.href;
    const chosen = [...form.elements].filter((field) => field.type !== "hidden").map((field) => field.name);
    return `${location.pathname}?${new URLSearchParams([...new FormData(form)].filter(([name]) => chosen.includes(name)))}`;
  }

  async function ask(signal) {
    const headers = { "X-Refresh": document.body.dataset.stamp };
    const response = await fetch(address(), { headers, signal, cache: "no-store", redirect: "manual" });
    if (response.type === "opaqueredirect" || [403, 404].includes(response.status)) return "gone";
    if (!response.ok) return "lost";
    if (response.headers.has("Location")) {
      // Coming back to this page must not send the reader on again.
      document.body.dataset.stamp = "";
      location.assign(response.headers.get("Location"));
    } else if (response.status !== 204) {
      show(new DOMParser().parseFromString(await response.text(), "text/html"));
    }
  }

  function pause() {
    clearTimeout(timer);
    asking?.abort();
  }

  const everyMs = () => 1000 * document.body.dataset.refreshS;

  function wait(ms) {
    clearTimeout(timer);
    timer = ms ? setTimeout(() => document.hidden || now(), ms) : null;
  }

  async function now() {
    pause();
    const { signal } = (asking = new AbortController());
    const trouble = await ask(AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)])).catch(() => "lost");
    if (signal.aborted) return;
    warn(trouble);
    wait(trouble === "lost" ? RETRY_MS : everyMs());
    return trouble;
  }

  const catchUp = () => timer && !document.hidden && now();

  remember(document.body, document.body.cloneNode(true));
  document.addEventListener("input", ({ target }) => target.form && formsInUse.add(target.form));
  document.addEventListener("change", ({ target }) => target.form?.matches("[data-refresh-with]") && now());
  document.addEventListener("visibilitychange", catchUp);
  addEventListener("online", catchUp);
  addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
  wait(everyMs());

  return { now, warn };
})();
