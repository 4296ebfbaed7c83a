"""`tensorflow.python.client.timeline`."""

import json
from typing import Any

from tensorlet.formats import messages


class Timeline:
    def __init__(self, step_stats: messages.Message, graph: Any = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(
        self, show_dataflow: bool = True, show_memory: bool = False
    ) -> str:
        """JSON for chrome://tracing and Perfetto, with one process for each device."""
        events: list[dict[str, Any]] = []
        for pid, device in enumerate(self._step_stats.dev_stats):
            label = {"name": f"{device.device} Compute"}
            events.append({"ph": "M", "name": "process_name", "pid": pid, "args": label})
            events += [_span(node, pid) for node in device.node_stats]
        return json.dumps({"traceEvents": events}, indent=2)


def _span(node: messages.Message, pid: int) -> dict[str, Any]:
    return {
        "ph": "X",
        "cat": "Op",
        "name": node.node_name,
        "pid": pid,
        "tid": 0,
        "ts": node.all_start_micros,
        "dur": node.all_end_rel_micros,
        "args": {"name": node.node_name, "op": node.timeline_label},
    }
