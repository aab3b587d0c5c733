// Says that a file is too large before any of it is sent.
for (const input of document.querySelectorAll("input[type=file][data-limit]")) {
  input.addEventListener("change", () => {
    const tooLarge = input.files[0]?.size > Number(input.dataset.limit);
    input.setCustomValidity(tooLarge ? `This file is over the limit of ${input.dataset.limitText}.` : "");
    input.reportValidity();
  });
}
