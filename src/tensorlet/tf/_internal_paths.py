"""The modules that programs import from TensorFlow's insides, and what serves each of them.

A key lists paths under `tensorflow`. Its value lists sources, which are tried in order:

    tf.nn          a module under `tensorlet`, with all its names
    alias=SOURCE   one more name, for an object or a module under `tensorlet`

The packages above these paths follow from them, and so do the modules inside a source.
"""

import re

_TABLE = {
    "python.framework.{constant_op,importer,random_seed,sparse_tensor}": "tf",
    "python.framework.dtypes": "tf",
    "python.framework.{errors,errors_impl}": "tf.errors",
    "python.framework.{graph_util,graph_util_impl}": "tf.graph_util",
    "python.framework.{graph_io,meta_graph}": "tf.train",
    "python.framework.ops": "tf internal_convert_to_tensor=tf.convert_to_tensor",
    "python.framework.tensor_shape": "tf._private.shapes tf",
    "python.framework.tensor_util": "tf.contrib.util tf MakeNdarray=tf.make_ndarray",
    "python.framework.test_util": "TensorFlowTestCase=tf.test.TestCase tf.test",
    "python.client.session": "tf",
    "python.client.device_lib": "list_local_devices=runtime.devices.list_local_devices",
    "python.client.timeline": "Timeline=tf._private.timeline.Timeline",
    "python.eager.context": "executing_eagerly=tf.executing_eagerly",
    "python.ops.{array_ops,gen_array_ops,check_ops,clip_ops,custom_gradient,data_flow_ops,"
    "functional_ops,gradients,gradients_impl,io_ops,logging_ops,map_fn,parsing_ops,"
    "partitioned_variables,script_ops,special_math_ops,standard_ops,state_ops,template,"
    "tensor_array_ops}": "tf",
    "python.ops.control_flow_ops": "tf with_dependencies=tf.ordering.with_dependencies "
    "switch=ops.control.switching.switch merge=ops.control.switching.merge",
    "python.ops.{image_ops,image_ops_impl,gen_image_ops}": "tf.image",
    "python.ops.init_ops": "tf.initializers tf",
    "python.ops.linalg_ops": "tf tf.linalg",
    "python.ops.{losses.losses,losses.losses_impl}": "tf.losses",
    "python.ops.{math_ops,gen_math_ops}": "tf tf.math",
    "python.ops.{metrics,metrics_impl}": "tf.metrics",
    "python.ops.{nn,nn_ops,nn_impl,embedding_ops,candidate_sampling_ops,rnn}": "tf.nn",
    "python.ops.gen_nn_ops": "tf._private.gradient_ops tf.nn",
    "python.ops.{rnn_cell,rnn_cell_impl}": "tf.nn.rnn_cell _linear=tf.contrib.rnn.linear",
    "python.ops.lookup_ops": "tf.lookup",
    "python.ops.random_ops": "tf tf.random",
    "python.ops.resource_variable_ops": "tf._private.resource_variables",
    "python.ops.{sparse_ops,string_ops}": "tf",
    "python.ops.variable_scope": "tf variable=tf.Variable",
    "python.ops.variables": "tf RefVariable=tf.Variable VariableV1=tf.Variable",
    "python.layers.{base,convolutional,core,layers,normalization,pooling}": "tf.layers",
    "python.{layers.utils,framework.smart_cond}": "smart_cond=ops.control.branching.smart_cond "
    "constant_value=ops.control.branching.smart_constant_value",
    "python.keras": "tf.keras",
    "python.keras.engine.{base_layer,input_layer,input_spec}": "tf.keras.layers",
    "python.keras.engine.{sequential,training}": "tf.keras.models",
    "python.keras.layers.{advanced_activations,convolutional,core,embeddings,merge,noise,"
    "normalization,pooling,recurrent,wrappers}": "tf.keras.layers",
    "python.keras.utils.{data_utils,generic_utils,np_utils}": "tf.keras.utils",
    "keras.backend.{common,tensorflow_backend}": "tf.keras.backend",
    "keras.{engine,engine.base_layer,engine.topology,engine.training}": "tf.keras.layers "
    "tf.keras.models",
    "keras.layers.{advanced_activations,convolutional,core,embeddings,merge,noise,"
    "normalization,pooling,recurrent,wrappers}": "tf.keras.layers",
    "keras.objectives": "tf.keras.losses",
    "python.data.ops.{dataset_ops,iterator_ops,readers}": "tf.data",
    "python.lib.io.file_io": "tf._private.file_io",
    "python.lib.io.{python_io,tf_record}": "tf.python_io",
    "python.platform.app": "tf.app",
    "python.platform.flags": "tf.flags",
    "python.platform.gfile": "tf.gfile",
    "python.platform.{googletest,test}": "tf.test",
    "python.platform.tf_logging": "tf.logging",
    "python.pywrap_tensorflow": "NewCheckpointReader=tf.train.NewCheckpointReader",
    "python.saved_model": "tf.saved_model",
    "python.summary.{summary,summary_iterator,writer.writer,writer.writer_cache}": "tf.summary",
    "python.training.{adadelta,adagrad,adagrad_da,adam,basic_session_run_hooks,"
    "checkpoint_management,checkpoint_utils,coordinator,device_setter,ftrl,gradient_descent,"
    "input,learning_rate_decay,momentum,monitored_session,optimizer,proximal_adagrad,"
    "proximal_gradient_descent,queue_runner,queue_runner_impl,rmsprop,saver,session_manager,"
    "session_run_hook,supervisor,training,training_util}": "tf.train",
    "python.training.moving_averages": "tf.train.moving_averages",
    "python.training.slot_creator": "tf.train.slots",
    "python.util.compat": "tf.compat",
    "python.util.nest": "graph.nest",
    "core.example.{example_pb2,feature_pb2}": "formats.messages",
    "core.framework.{attr_value_pb2,graph_pb2,node_def_pb2,step_stats_pb2,summary_pb2,"
    "tensor_pb2,tensor_shape_pb2,variable_pb2}": "formats.messages",
    "core.framework.types_pb2": "tf._private.data_types",
    "core.protobuf.{meta_graph_pb2,saved_model_pb2,saver_pb2}": "formats.messages",
    "core.protobuf.{config_pb2,rewriter_config_pb2}": "formats.messages",
    "core.util.event_pb2": "formats.messages",
    "examples.tutorials.mnist.input_data": "tf.contrib.learn.datasets.mnist",
    "examples.tutorials.mnist.mnist": "tf.contrib.learn.datasets.mnist_model",
    "contrib.framework.python.ops.{arg_scope,variables}": "tf.contrib.framework",
    "contrib.layers.python.layers": "tf.contrib.layers",
    "contrib.layers.python.layers.{initializers,layers,regularizers}": "tf.contrib.layers",
    "contrib.layers.python.layers.utils": "tf.contrib.layers.utils",
    "contrib.learn.python.learn": "tf.contrib.learn",
    "contrib.rnn.python.ops.{core_rnn_cell,rnn,rnn_cell}": "tf.contrib.rnn "
    "_linear=tf.contrib.rnn.linear",
    "contrib.tensorboard.plugins.projector": "tf.contrib.projector",
    "contrib.training.python.training.hparam": "tf.contrib.training",
}


def _paths(key: str) -> list[str]:
    package, *names = re.split("[{,]", key.removesuffix("}"))
    return [package + name for name in names] or [package]


SOURCES = {path: value.split() for key, value in _TABLE.items() for path in _paths(key)}
