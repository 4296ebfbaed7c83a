"""`tf.keras.backend`."""

from ..._namespace import missing_names as _missing_names
from ..session import batch_get_value, batch_set_value, get_session, set_session
from ..settings import (
    cast_to_floatx,
    epsilon,
    floatx,
    image_data_format,
    set_epsilon,
    set_floatx,
    set_image_data_format,
)
from ..state import get_uid, learning_phase, set_learning_phase, track_variable
from .basics import (
    Function,
    backend,
    clear_session,
    constant,
    count_params,
    dtype,
    function,
    get_value,
    in_test_phase,
    in_train_phase,
    int_shape,
    is_keras_tensor,
    is_tensor,
    ndim,
    ones,
    placeholder,
    reset_uids,
    set_value,
    switch,
    variable,
    zeros,
)

__getattr__ = _missing_names(
    __name__,
    members={
        "basics": "eval=get_value",
        "maths": """max=max_ min=min_ sum=sum_ any=any_ all=all_ prod mean logsumexp var std argmax
            argmin cumsum cumprod sqrt clip dot batch_dot l2_normalize gradients stop_gradient
            pow=pow_ random_normal random_uniform truncated_normal random_binomial""",
        "arrays": """concatenate permute_dimensions expand_dims flatten batch_flatten repeat
            repeat_elements arange eye reverse resize_images zeros_like ones_like reshape squeeze
            tile gather one_hot""",
        "networks": """categorical_crossentropy sparse_categorical_crossentropy binary_crossentropy
            softmax dropout in_top_k bias_add conv2d pool2d""",
        "tensorlet.tf.keras.activations": "relu elu softplus softsign hard_sigmoid",
        "tensorlet.tf": """abs square exp log round sign sin cos tanh sigmoid equal not_equal
            greater greater_equal less less_equal maximum minimum cast shape transpose stack
            identity name_scope map_fn foldl foldr update=assign update_add=assign_add
            update_sub=assign_sub""",
    },
)
