"""`tf.keras.callbacks`."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    members={
        "base": "Callback History LambdaCallback ProgbarLogger",
        "steering": """EarlyStopping LearningRateScheduler ModelCheckpoint ReduceLROnPlateau
            TerminateOnNaN""",
        "recording": "CSVLogger TensorBoard",
    },
)
