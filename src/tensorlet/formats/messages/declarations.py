"""TensorFlow 1.15's protobuf messages, with its names and field numbers.

A field is `number name: type`. `[type]` is repeated, `{key: value}` is a map, and the fields
`group.name` of one group exclude each other. A field that is left out here is still kept when a
message is read and written again.
"""

_DATA_TYPES = {
    "DT_FLOAT": 1,
    "DT_DOUBLE": 2,
    "DT_INT32": 3,
    "DT_UINT8": 4,
    "DT_INT16": 5,
    "DT_INT8": 6,
    "DT_STRING": 7,
    "DT_COMPLEX64": 8,
    "DT_INT64": 9,
    "DT_BOOL": 10,
    "DT_QINT8": 11,
    "DT_QUINT8": 12,
    "DT_QINT32": 13,
    "DT_BFLOAT16": 14,
    "DT_QINT16": 15,
    "DT_QUINT16": 16,
    "DT_UINT16": 17,
    "DT_COMPLEX128": 18,
    "DT_HALF": 19,
    "DT_RESOURCE": 20,
    "DT_VARIANT": 21,
    "DT_UINT32": 22,
    "DT_UINT64": 23,
}


def _counted(names: str, step: int = 1, prefix: str = "") -> dict[str, int]:
    return {prefix + name: step * position for position, name in enumerate(names.split())}


ENUMS = {
    "DataType": {"DT_INVALID": 0}
    | _DATA_TYPES
    | {f"{name}_REF": number + 100 for name, number in _DATA_TYPES.items()},
    "Code": _counted(
        """OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS
        PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED
        INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED"""
    ),
    "VariableSynchronization": _counted(
        "AUTO NONE ON_WRITE ON_READ", prefix="VARIABLE_SYNCHRONIZATION_"
    ),
    "VariableAggregation": _counted(
        "NONE SUM MEAN ONLY_FIRST_REPLICA", prefix="VARIABLE_AGGREGATION_"
    ),
    "SaverDef.CheckpointFormatVersion": _counted("LEGACY V1 V2"),
    "BundleHeaderProto.Endianness": _counted("LITTLE BIG"),
    "RunOptions.TraceLevel": _counted("NO_TRACE SOFTWARE_TRACE HARDWARE_TRACE FULL_TRACE"),
    "LogMessage.Level": _counted("UNKNOWN DEBUGGING INFO WARN ERROR FATAL", step=10),
    "SessionLog.SessionStatus": _counted("STATUS_UNSPECIFIED START STOP CHECKPOINT"),
}

_TENSORS = {
    "TensorShapeProto": "2 dim: [TensorShapeProto.Dim], 3 unknown_rank: bool",
    "TensorShapeProto.Dim": "1 size: int64, 2 name: string",
    "TensorProto": """
        1 dtype: DataType, 2 tensor_shape: TensorShapeProto, 3 version_number: int32,
        4 tensor_content: bytes, 5 float_val: [float], 6 double_val: [double], 7 int_val: [int32],
        8 string_val: [bytes], 9 scomplex_val: [float], 10 int64_val: [int64], 11 bool_val: [bool],
        12 dcomplex_val: [double], 13 half_val: [int32], 16 uint32_val: [uint32],
        17 uint64_val: [uint64]""",
    "TensorSliceProto": "1 extent: [TensorSliceProto.Extent]",
    "TensorSliceProto.Extent": "1 start: int64, 2 has_length.length: int64",
}

_GRAPHS = {
    "GraphDef": """
        1 node: [NodeDef], 2 library: FunctionDefLibrary, 3 version: int32,
        4 versions: VersionDef""",
    "VersionDef": "1 producer: int32, 2 min_consumer: int32, 3 bad_consumers: [int32]",
    "NodeDef": """
        1 name: string, 2 op: string, 3 input: [string], 4 device: string,
        5 attr: {string: AttrValue}, 6 experimental_debug_info: NodeDef.ExperimentalDebugInfo""",
    "NodeDef.ExperimentalDebugInfo": """
        1 original_node_names: [string], 2 original_func_names: [string]""",
    "AttrValue": """
        1 value.list: AttrValue.ListValue, 2 value.s: bytes, 3 value.i: int64, 4 value.f: float,
        5 value.b: bool, 6 value.type: DataType, 7 value.shape: TensorShapeProto,
        8 value.tensor: TensorProto, 9 value.placeholder: string, 10 value.func: NameAttrList""",
    "AttrValue.ListValue": """
        2 s: [bytes], 3 i: [int64], 4 f: [float], 5 b: [bool], 6 type: [DataType],
        7 shape: [TensorShapeProto], 8 tensor: [TensorProto], 9 func: [NameAttrList]""",
    "NameAttrList": "1 name: string, 2 attr: {string: AttrValue}",
    "FunctionDefLibrary": "1 function: [FunctionDef], 2 gradient: [GradientDef]",
    "FunctionDef": """
        1 signature: OpDef, 3 node_def: [NodeDef], 4 ret: {string: string},
        5 attr: {string: AttrValue}, 6 control_ret: {string: string},
        7 arg_attr: {uint32: FunctionDef.ArgAttrs}""",
    "FunctionDef.ArgAttrs": "1 attr: {string: AttrValue}",
    "GradientDef": "1 function_name: string, 2 gradient_func: string",
    "OpList": "1 op: [OpDef]",
    "OpDef": """
        1 name: string, 2 input_arg: [OpDef.ArgDef], 3 output_arg: [OpDef.ArgDef],
        4 attr: [OpDef.AttrDef], 5 summary: string, 6 description: string,
        8 deprecation: OpDeprecation, 16 is_aggregate: bool, 17 is_stateful: bool,
        18 is_commutative: bool, 19 allows_uninitialized_input: bool,
        20 control_output: [string]""",
    "OpDef.ArgDef": """
        1 name: string, 2 description: string, 3 type: DataType, 4 type_attr: string,
        5 number_attr: string, 6 type_list_attr: string, 16 is_ref: bool""",
    "OpDef.AttrDef": """
        1 name: string, 2 type: string, 3 default_value: AttrValue, 4 description: string,
        5 has_minimum: bool, 6 minimum: int64, 7 allowed_values: AttrValue""",
    "OpDeprecation": "1 version: int32, 2 explanation: string",
}

_MODELS = {
    "SavedModel": "1 saved_model_schema_version: int64, 2 meta_graphs: [MetaGraphDef]",
    "MetaGraphDef": """
        1 meta_info_def: MetaGraphDef.MetaInfoDef, 2 graph_def: GraphDef, 3 saver_def: SaverDef,
        4 collection_def: {string: CollectionDef}, 5 signature_def: {string: SignatureDef},
        6 asset_file_def: [AssetFileDef]""",
    "MetaGraphDef.MetaInfoDef": """
        1 meta_graph_version: string, 2 stripped_op_list: OpList, 3 any_info: Any,
        4 tags: [string], 5 tensorflow_version: string, 6 tensorflow_git_version: string,
        7 stripped_default_attrs: bool""",
    "CollectionDef": """
        1 kind.node_list: CollectionDef.NodeList, 2 kind.bytes_list: CollectionDef.BytesList,
        3 kind.int64_list: CollectionDef.Int64List, 4 kind.float_list: CollectionDef.FloatList,
        5 kind.any_list: CollectionDef.AnyList""",
    "CollectionDef.NodeList": "1 value: [string]",
    "CollectionDef.BytesList": "1 value: [bytes]",
    "CollectionDef.Int64List": "1 value: [int64]",
    "CollectionDef.FloatList": "1 value: [float]",
    "CollectionDef.AnyList": "1 value: [Any]",
    "SignatureDef": """
        1 inputs: {string: TensorInfo}, 2 outputs: {string: TensorInfo}, 3 method_name: string""",
    "TensorInfo": """
        1 encoding.name: string, 4 encoding.coo_sparse: TensorInfo.CooSparse, 2 dtype: DataType,
        3 tensor_shape: TensorShapeProto""",
    "TensorInfo.CooSparse": """
        1 values_tensor_name: string, 2 indices_tensor_name: string,
        3 dense_shape_tensor_name: string""",
    "AssetFileDef": "1 tensor_info: TensorInfo, 2 filename: string",
    "SaverDef": """
        1 filename_tensor_name: string, 2 save_tensor_name: string, 3 restore_op_name: string,
        4 max_to_keep: int32, 5 sharded: bool, 6 keep_checkpoint_every_n_hours: float,
        7 version: SaverDef.CheckpointFormatVersion""",
    "VariableDef": """
        1 variable_name: string, 2 initializer_name: string, 3 snapshot_name: string,
        4 save_slice_info_def: SaveSliceInfoDef, 5 is_resource: bool, 6 initial_value_name: string,
        7 trainable: bool, 8 synchronization: VariableSynchronization,
        9 aggregation: VariableAggregation""",
    "SaveSliceInfoDef": """
        1 full_name: string, 2 full_shape: [int64], 3 var_offset: [int64], 4 var_shape: [int64]""",
    "QueueRunnerDef": """
        1 queue_name: string, 2 enqueue_op_name: [string], 3 close_op_name: string,
        4 cancel_op_name: string, 5 queue_closed_exception_types: [Code]""",
}

_CHECKPOINTS = {
    "CheckpointState": """
        1 model_checkpoint_path: string, 2 all_model_checkpoint_paths: [string],
        3 all_model_checkpoint_timestamps: [double], 4 last_preserved_timestamp: double""",
    "BundleHeaderProto": """
        1 num_shards: int32, 2 endianness: BundleHeaderProto.Endianness, 3 version: VersionDef""",
    "BundleEntryProto": """
        1 dtype: DataType, 2 shape: TensorShapeProto, 3 shard_id: int32, 4 offset: int64,
        5 size: int64, 6 crc32c: fixed32, 7 slices: [TensorSliceProto]""",
    "SavedTensorSlices": "1 meta: SavedTensorSliceMeta, 2 data: SavedSlice",
    "SavedTensorSliceMeta": "1 tensor: [SavedSliceMeta], 2 versions: VersionDef",
    "SavedSliceMeta": """
        1 name: string, 2 shape: TensorShapeProto, 3 type: DataType, 4 slice: [TensorSliceProto]""",
    "SavedSlice": "1 name: string, 2 slice: TensorSliceProto, 3 data: TensorProto",
}

_EVENTS = {
    "Event": """
        1 wall_time: double, 2 step: int64, 3 what.file_version: string, 4 what.graph_def: bytes,
        5 what.summary: Summary, 6 what.log_message: LogMessage, 7 what.session_log: SessionLog,
        8 what.tagged_run_metadata: TaggedRunMetadata, 9 what.meta_graph_def: bytes""",
    "LogMessage": "1 level: LogMessage.Level, 2 message: string",
    "SessionLog": "1 status: SessionLog.SessionStatus, 2 checkpoint_path: string, 3 msg: string",
    "RunOptions": """1 trace_level: RunOptions.TraceLevel, 2 timeout_in_ms: int64,
        3 inter_op_thread_pool: int32, 7 report_tensor_allocations_upon_oom: bool""",
    "RunMetadata": "1 step_stats: StepStats",
    "StepStats": "1 dev_stats: [DeviceStepStats]",
    "DeviceStepStats": "1 device: string, 2 node_stats: [NodeExecStats]",
    "NodeExecStats": """1 node_name: string, 2 all_start_micros: int64, 5 all_end_rel_micros: int64,
        8 timeline_label: string""",
    "ProjectorConfig": """1 model_checkpoint_path: string, 2 embeddings: [EmbeddingInfo],
        3 model_checkpoint_dir: string""",
    "EmbeddingInfo": """1 tensor_name: string, 2 metadata_path: string, 3 bookmarks_path: string,
        4 tensor_shape: [uint32], 5 sprite: SpriteMetadata, 6 tensor_path: string""",
    "SpriteMetadata": "1 image_path: string, 2 single_image_dim: [uint32]",
    "TaggedRunMetadata": "1 tag: string, 2 run_metadata: bytes",
    "Summary": "1 value: [Summary.Value]",
    "Summary.Value": """
        1 tag: string, 2 value.simple_value: float, 3 value.obsolete_old_style_histogram: bytes,
        4 value.image: Summary.Image, 5 value.histo: HistogramProto, 6 value.audio: Summary.Audio,
        8 value.tensor: TensorProto, 7 node_name: string, 9 metadata: SummaryMetadata""",
    "Summary.Image": """
        1 height: int32, 2 width: int32, 3 colorspace: int32, 4 encoded_image_string: bytes""",
    "Summary.Audio": """
        1 sample_rate: float, 2 num_channels: int64, 3 length_frames: int64,
        4 encoded_audio_string: bytes, 5 content_type: string""",
    "SummaryMetadata": """
        1 plugin_data: SummaryMetadata.PluginData, 2 display_name: string,
        3 summary_description: string""",
    "SummaryMetadata.PluginData": "1 plugin_name: string, 2 content: bytes",
    "HistogramProto": """
        1 min: double, 2 max: double, 3 num: double, 4 sum: double, 5 sum_squares: double,
        6 bucket_limit: [double], 7 bucket: [double]""",
    # Our own view of a Summary of histograms. On the wire, a list of doubles is just their bytes,
    # and those are set in one step.
    "PackedSummary": "1 value: [PackedSummary.Value]",
    "PackedSummary.Value": "1 tag: string, 5 histo: PackedSummary.Histogram",
    "PackedSummary.Histogram": """
        1 min: double, 2 max: double, 3 num: double, 4 sum: double, 5 sum_squares: double,
        6 bucket_limit: bytes, 7 bucket: bytes""",
}

_EXAMPLES = {
    "Example": "1 features: Features",
    "SequenceExample": "1 context: Features, 2 feature_lists: FeatureLists",
    "Features": "1 feature: {string: Feature}",
    "FeatureLists": "1 feature_list: {string: FeatureList}",
    "FeatureList": "1 feature: [Feature]",
    "Feature": """
        1 kind.bytes_list: BytesList, 2 kind.float_list: FloatList, 3 kind.int64_list: Int64List""",
    "BytesList": "1 value: [bytes]",
    "FloatList": "1 value: [float]",
    "Int64List": "1 value: [int64]",
}

# A nested message comes after the one that holds it.
MESSAGES = _TENSORS | _GRAPHS | _MODELS | _CHECKPOINTS | _EVENTS | _EXAMPLES
