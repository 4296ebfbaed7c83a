"""`tensorflow.contrib.tensorboard.plugins.projector`."""

import os
from typing import Any

from tensorlet.formats import messages
from tensorlet.ops import graph_files

ProjectorConfig = messages.ProjectorConfig


def visualize_embeddings(summary_writer: Any, config: messages.Message) -> None:
    folder = summary_writer if isinstance(summary_writer, str) else summary_writer.get_logdir()
    graph_files.write_message(config, os.path.join(folder, "projector_config.pbtxt"), as_text=True)
