"""Stands in for the `spaces` package where there is no GPU, and enforces ZeroGPU's rules.

"CUDA" is the processor. Each loan, batch and broken rule is a line in the file that LEDGER names.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor


def note(line):
    with open(os.environ["LEDGER"], "a") as ledger:  # noqa: PTH123
        print(line, file=ledger)


def require(condition, rule):
    if not condition:
        note(f"broken: {rule}")
        raise RuntimeError(rule)


require("torch" not in sys.modules, "spaces is imported before torch")

import torch  # noqa: E402

lent = False
move_module, move_tensor = torch.nn.Module.to, torch.Tensor.to


def is_cuda(args, options):
    return any(
        isinstance(arg, str | torch.device) and "cuda" in str(arg) for arg in [*args, *options.values()]
    )


class Clock:
    """A loan's time. It stands still during a batch, which takes a GPU an instant and a processor seconds."""

    def __init__(self):
        self._real, self._stood, self._towers = time.monotonic, 0.0, 0

    def now(self):
        return self._real() - self._stood

    def enter_tower(self, *_):
        require(lent, "a model on the GPU runs only in the decorated function")
        self._towers += 1
        if self._towers == 1:  # One may hold others.
            note("batch")
            self._left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
            self._stopped = self._real()

    def leave_tower(self, *_):
        self._towers -= 1
        if not self._towers:
            self._stood += self._real() - self._stopped
            signal.setitimer(signal.ITIMER_REAL, self._left)


clock = Clock()


def module_to(module, *args, **options):
    if not is_cuda(args, options):
        return move_module(module, *args, **options)
    require("app.page.serving" not in sys.modules, "models go to the GPU at import")
    require(threading.current_thread() is threading.main_thread(), "only the main thread emulates CUDA")
    module.register_forward_pre_hook(clock.enter_tower)
    module.register_forward_hook(clock.leave_tower)
    return module


def tensor_to(tensor, *args, **options):
    if not is_cuda(args, options):
        return move_tensor(tensor, *args, **options)
    require(lent, "tensors go to the GPU only in the decorated function")
    return tensor


torch.nn.Module.to, torch.Tensor.to = module_to, tensor_to
torch.cuda.is_available, torch.cuda.device_count = lambda: True, lambda: 1
torch.compile = lambda *_, **__: require(False, "there is no torch.compile")


def GPU(duration):
    require(duration <= 60, "a loan lasts a minute at most")

    def work(function, arguments, results):
        global lent
        lent, time.monotonic = True, clock.now
        signal.setitimer(signal.ITIMER_REAL, duration)
        with ThreadPoolExecutor(1) as thread:
            items = function(*pickle.loads(arguments))
            thread.submit(lambda: [results.send_bytes(pickle.dumps(item)) for item in items]).result()
        results.send_bytes(b"")

    def decorate(function):
        def borrow(*arguments):
            import gradio

            request = gradio.context.LocalContext.request.get(None)
            require(request, "a loan is asked for in a visitor's request")
            note(f"loan: {(visitor := request.headers['x-ip-token'])}")
            if visitor == "spent":
                raise gradio.Error("You have no quota left.")
            fork = multiprocessing.get_context("fork")
            reader, writer = fork.Pipe(duplex=False)
            fork.Process(target=work, args=[function, pickle.dumps(arguments), writer], daemon=True).start()
            writer.close()
            try:
                yield from map(pickle.loads, iter(reader.recv_bytes, b""))
            except EOFError:
                require(False, "the decorated function ends in time, with no error")
            note("returned")

        return borrow

    return decorate
