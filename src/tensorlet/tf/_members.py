"""The names of `tf` and `tf.math` that load at first use, under the modules that hold them."""

MATH = {
    "tensorlet.ops.counting": "bincount confusion_matrix",
    "tensorlet.ops.scans": "cumprod cumsum",
    "tensorlet.ops.segments": """segment_max segment_mean segment_min segment_prod segment_sum
        unsorted_segment_max unsorted_segment_mean unsorted_segment_min unsorted_segment_prod
        unsorted_segment_sqrt_n""",
    "tensorlet.ops.special": """acos acosh asin asinh atan atan2 atanh cosh digamma erf erfc lbeta
        lgamma polygamma sinh""",
    "tensorlet.tf.formulas": "accumulate_n",
    "tensorlet.ops.elementwise": "rint=round",
}

TOP = {
    "tensorlet.ops.assertions": "Assert=assert_that",
    "tensorlet.ops.control.branching": "case cond switch_case",
    "tensorlet.ops.control.functional": "foldl foldr map_fn scan while_loop",
    "tensorlet.ops.control.tensor_array": "TensorArray",
    "tensorlet.ops.counting": "histogram_fixed_width unique_with_counts",
    "tensorlet.ops.decompositions": """cholesky cholesky_solve matrix_determinant matrix_inverse
        matrix_solve matrix_solve_ls matrix_triangular_solve qr self_adjoint_eig
        self_adjoint_eigvals svd""",
    "tensorlet.ops.diagonals": """diag diag_part eye matrix_band_part matrix_diag matrix_diag_part
        matrix_set_diag matrix_transpose trace""",
    "tensorlet.ops.edit_distance": "edit_distance",
    "tensorlet.ops.importing": "import_graph_def",
    "tensorlet.ops.partitioning": "dynamic_partition dynamic_stitch",
    "tensorlet.ops.products": "cross einsum norm tensordot",
    "tensorlet.ops.python_calls": "Print=print_through numpy_function print=print_op py_func",
    "tensorlet.ops.repeating": "meshgrid repeat roll",
    "tensorlet.ops.sampling": "multinomial random_gamma",
    "tensorlet.ops.scans": "reverse_sequence sequence_mask",
    "tensorlet.ops.scattering": """scatter_div scatter_max scatter_min
        scatter_mul scatter_nd_add scatter_nd_sub scatter_nd_update tensor_scatter_add
        tensor_scatter_sub tensor_scatter_update tensor_scatter_nd_add=tensor_scatter_add
        tensor_scatter_nd_sub=tensor_scatter_sub tensor_scatter_nd_update=tensor_scatter_update""",
    "tensorlet.ops.segments": "sparse_segment_mean sparse_segment_sqrt_n sparse_segment_sum",
    "tensorlet.ops.serializing": """deserialize_many_sparse parse_tensor serialize_many_sparse
        serialize_sparse serialize_tensor""",
    "tensorlet.ops.sorting": "argsort searchsorted setdiff1d sort",
    "tensorlet.ops.sparse_math": """sparse_add sparse_concat sparse_fill_empty_rows
        sparse_placeholder sparse_reduce_sum sparse_reorder sparse_reshape sparse_retain
        sparse_softmax sparse_tensor_dense_matmul sparse_to_indicator sparse_transpose
        unravel_index""",
    "tensorlet.ops.spatial.rearranging": """batch_to_space batch_to_space_nd depth_to_space
        extract_image_patches space_to_batch space_to_batch_nd space_to_depth""",
    "tensorlet.ops.strings": """as_string reduce_join regex_replace string_join string_split
        string_strip=strip substr""",
    "behavior": """control_flow_v2_enabled disable_control_flow_v2 disable_eager_execution
        disable_tensor_equality disable_v2_behavior disable_v2_tensorshape executing_eagerly""",
    "debugging": """add_check_numerics_ops assert_equal assert_greater assert_greater_equal
        assert_integer assert_less assert_less_equal assert_near assert_negative
        assert_non_negative assert_non_positive assert_none_equal assert_positive assert_rank
        assert_rank_at_least assert_rank_in assert_type check_numerics ensure_shape
        verify_tensor_all_finite=assert_all_finite""",
    "differentiation": """NoGradient=NotDifferentiable NotDifferentiable RegisterGradient
        custom_gradient hessians identity_n""",
    "conversion": """convert_to_tensor_or_indexed_slices convert_to_tensor_or_sparse_tensor
        dimension_value is_tensor register_tensor_conversion_function""",
    "formulas": """broadcast_dynamic_shape broadcast_static_shape clip_by_average_norm div_no_nan
        saturate_cast where_v2""",
    "image.geometry": "random_crop",
    "ordering": "tuple=as_tuple",
    "scoping": """VariableAggregation VariableSynchronization get_local_variable init_scope
        no_regularizer op_scope variable_op_scope""",
    "templates": "make_template",
    "logging": "get_logger",
    "lookup": "initialize_all_tables=tables_initializer tables_initializer",
    "tensorlet.graph.constants": "get_static_value=constant_value",
}
