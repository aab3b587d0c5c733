"""A site with a Ray head and two nodes, each in a network namespace of its own, and what can befall them."""

import os
import time
from contextlib import suppress

import psutil

from benchmarks.fault_parts.processes import paused
from benchmarks.fault_parts.site import (
    SiteFaults,
    brief_fault,
    damage_bundles,
    fault,
    fill_disk,
    mount_small_disk,
)
from tests.work.nodes import NodeProcess

# Ray gives a silent node up after about a minute. With these it does so after about ten seconds.
_IMPATIENCE = {"RAY_health_check_period_ms": "1000", "RAY_health_check_timeout_ms": "1000"}
_GIVEN_UP_S = 14


class ClusterFaults(SiteFaults):
    HOSTS = ("head", "east", "west")

    def __init__(self, stack, folder, options):
        super().__init__(stack, folder, options)
        ray = {"RAY_AUTH_TOKEN_PATH": str(folder / "token"), "RAY_TMPDIR": str(folder)} | _IMPATIENCE
        os.environ.update(ray)
        self._head = stack.enter_context(NodeProcess("head", folder, network=self._network))
        self._open_site([], {"TILTYARD_CLUSTER": self._network.address("head")})
        self._nodes = []
        for name, core in zip(self.HOSTS[1:], sorted(os.sched_getaffinity(0)) * 2, strict=False):
            mount_small_disk(stack, self._bundles(name))
            self._nodes.append(stack.enter_context(NodeProcess(name, folder, core, self._network)))

    def logs(self):
        return super().logs() | {node.name: node.log for node in (self._head, *self._nodes)}

    def verdicts(self):
        from tiltyard.league.play.models import Attempt

        found = super().verdicts()
        records = Attempt.objects.filter(fault="").values_list("record__node", flat=True)
        found["Both nodes played, and nothing else did"] = set(records) ^ set(self.HOSTS[1:])
        unclean = []
        for node in (*self._nodes, self._head):
            node.process.terminate()
            unclean += [node.name] * bool(node.process.wait(60))
        return found | {"Nodes exit cleanly": unclean}

    @fault
    def kill_node(self):
        self._kill(self._node())

    @fault
    def kill_head(self):
        self._kill(self._head)

    @fault
    def kill_ray_on_node(self):
        """The node is left to start it again."""
        for process in self._node().family():
            with suppress(psutil.NoSuchProcess):
                if process.name() == "raylet":
                    process.kill()

    @brief_fault
    def pause_node(self):
        """The whole machine, with its agents."""
        node = self._node()
        with paused([psutil.Process(node.process.pid), *node.family()]):
            self._outlast_a_clock_or_ray()

    @brief_fault
    def cut_off_node(self):
        name = self._node().name
        self._network.plug(name, False)
        self._outlast_a_clock_or_ray()
        self._network.plug(name, True)

    @brief_fault
    def fill_node_disk(self):
        """It has lost a bundle as well, so that it needs room."""
        node = self._node()
        damage_bundles(self._bundles(node.name))
        fill_disk(self._bundles(node.name), lambda: node.log)

    @brief_fault
    def damage_node_bundles(self):
        damage_bundles(self._bundles(self._node().name))

    @brief_fault
    def damage_site_bundles(self):
        damage_bundles(self._web.data / "bundles")

    def _kill(self, node):
        """The whole machine, or only the command, whose Ray must then end by itself."""
        family = node.family() if self._chooser.random() < 0.5 else []
        node.process.kill()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                # A guardian is spared. On a machine that died, the kernel would do its work.
                if "tiltyard.sandbox.guardian" not in process.cmdline():
                    process.kill()
        node.process.wait()
        self._wait()
        node.start()
        node.await_ready()

    def _outlast_a_clock_or_ray(self):
        time.sleep(self._chooser.choice([0.5, 2, 6, _GIVEN_UP_S]))

    def _node(self):
        return self._chooser.choice(self._nodes)

    def _bundles(self, name):
        return self._folder / "cache" / "node-bundles" / name
