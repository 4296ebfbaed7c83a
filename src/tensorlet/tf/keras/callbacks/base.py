"""What a callback can hear, and the two that `fit` adds itself."""

from typing import Any

from ..utils.progress import Progbar


def _ignore(self: Any, *args: Any, **kwargs: Any) -> None:
    pass


class Callback:
    model: Any = None
    validation_data: Any = None

    on_train_begin: Any = _ignore
    on_train_end: Any = _ignore
    on_epoch_begin: Any = _ignore
    on_epoch_end: Any = _ignore
    on_batch_begin: Any = _ignore
    on_batch_end: Any = _ignore
    on_test_begin: Any = _ignore
    on_test_end: Any = _ignore
    on_test_batch_begin: Any = _ignore
    on_test_batch_end: Any = _ignore
    on_predict_begin: Any = _ignore
    on_predict_end: Any = _ignore
    on_predict_batch_begin: Any = _ignore
    on_predict_batch_end: Any = _ignore

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params

    def set_model(self, model: Any) -> None:
        self.model = model

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.on_batch_begin(batch, logs)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.on_batch_end(batch, logs)


class CallbackList:
    """Passes each call on to every callback."""

    def __init__(self, callbacks: list[Any]) -> None:
        self.callbacks = callbacks

    def __getattr__(self, name: str) -> Any:
        def tell(*args: Any) -> None:
            for callback in self.callbacks:
                getattr(callback, name)(*args)

        return tell


class LambdaCallback(Callback):
    def __init__(
        self,
        on_epoch_begin: Any = None,
        on_epoch_end: Any = None,
        on_batch_begin: Any = None,
        on_batch_end: Any = None,
        on_train_begin: Any = None,
        on_train_end: Any = None,
        **others: Any,
    ) -> None:
        hooks = {name: hook for name, hook in locals().items() if name.startswith("on_") and hook}
        vars(self).update(hooks, **others)


class History(Callback):
    def __init__(self) -> None:
        self.epoch: list[int] = []
        self.history: dict[str, list[Any]] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch.append(epoch)
        for name, value in (logs or {}).items():
            self.history.setdefault(name, []).append(value)


class ProgbarLogger(Callback):
    _is_training = False

    def on_train_begin(self, logs: Any = None) -> None:
        self._is_training = True

    def _start(self) -> None:
        self._done = 0
        self._target = self.params["samples"] or self.params["steps"]
        unit = "sample" if self.params["samples"] else "step"
        self._bar = Progbar(self._target, verbose=self.params["verbose"], unit_name=unit)

    def _show(self, logs: Any) -> None:
        values = [(name, x) for name, x in logs.items() if name not in ("batch", "size", "lr")]
        # In a batch's logs only the loss is of that batch: the metrics are of all so far.
        to_average = {"loss"} if "size" in logs else set()
        self._bar.stateful_metrics = logs.keys() - to_average
        self._bar.update(self._done, values)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if self.params["epochs"] > 1:
            print(f"Epoch {epoch + 1}/{self.params['epochs']}")
        self._start()

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        self._done += logs["size"] if self.params["samples"] else 1
        if self._target is None or self._done < self._target:
            self._show(logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._bar.target = self._done or None
        self._show(logs)

    def on_test_begin(self, logs: Any = None) -> None:
        if not self._is_training:
            self._start()

    def on_test_batch_end(self, batch: int, logs: Any = None) -> None:
        if not self._is_training:
            self.on_batch_end(batch, logs)

    def on_test_end(self, logs: Any = None) -> None:
        if not self._is_training:
            self.on_epoch_end(0, logs)

    on_predict_begin, on_predict_batch_end = on_test_begin, on_test_batch_end
    on_predict_end = on_test_end
