"""The package in a process: importing, threads, signals, forks, memory and the exit."""

import gc
import os
import signal
import time

import numpy as np
import pytest
from support import output_of, start_python

import kronwave as kw

ENDLESS = """
endless = kw.jit(lambda x: kw.while_loop(lambda y: y.max() > 0, lambda y: y * 1, x))
endless(np.zeros(4, "f4"))
"""
POSIX = pytest.mark.skipif(os.name != "posix", reason="it needs fork and signals")


def test_importing_opens_no_device():
    assert output_of(start_python("kw.Mod(7), kw.jit(abs)\nprint(kw._device._context)")) == "None\n"


@POSIX
def test_other_threads_run_during_a_wait_and_ctrl_c_ends_it():
    process = start_python(
        ENDLESS
        + """
import signal, threading
# A process that is started in the background ignores Ctrl-C, and so would this one.
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.5, print, ["waiting"]).start()
try:
    endless(np.ones(4, "f4"))
except KeyboardInterrupt:
    print(endless(np.zeros(4, "f4")))
"""
    )
    assert process.stdout.readline() == "waiting\n"
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert output_of(process) == "[0. 0. 0. 0.]\n"


@POSIX
def test_a_forked_child_gets_an_error_unless_it_came_first():
    program = """
        import os, sys, warnings
        warnings.simplefilter("ignore")
        def in_child(work):
            if os.fork() == 0:
                try:
                    print(work())
                except kw.DeviceError as error:
                    print("spawn" in str(error))
                sys.exit()
            assert os.wait()[1] == 0
        in_child(lambda: kw.ones(1, "f4"))
        x, f = kw.ones(2, "f4"), kw.jit(abs)
        f(x)
        for work in (x.tolist, lambda: f(x), kw.devices):
            in_child(work)
        print(f(x))
    """
    assert output_of(start_python(program)) == "[1.]\nTrue\nTrue\nTrue\n[1. 1.]\n"


def test_the_interpreter_exits_with_arrays_alive_and_a_thread_at_work():
    program = """
import threading, time
cycle = [kw.ones(9, "f4")]
cycle.append(cycle)
threading.Thread(target=endless, args=[np.ones(4, "f4")], daemon=True).start()
time.sleep(0.3)
"""
    assert output_of(start_python(ENDLESS + program)) == ""


@POSIX
def test_the_interpreter_exits_cleanly_after_ctrl_c():
    program = """
        import signal
        kw.configure()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            for order in range(3, 999):
                kw.fori_loop(0, 50, lambda _, x: np.tanh(x @ x), np.ones((order, order), "f4"))
        except KeyboardInterrupt:
            pass
    """
    assert output_of(start_python(program)) == ""


def test_arrays_stay_usable_under_other_options_and_names_for_their_adapter(configured):
    x = kw.ones(1, "f4")
    for options in ({"portable": True}, {"portable": False}, {"adapter": configured()}, {"adapter": None}):
        configured(**options)
        assert (x + 1).tolist() == [2]


def test_no_program_keeps_the_constants_of_dropped_arrays_and_functions(configured):
    configured(max_memory="64MiB")
    for extra in range(12):
        x = kw.full(2**21 + extra, 1, "f4")
        assert kw.jit(lambda y, x=x: y + x)(x)[-1] == 2
        assert np.delete(x, extra).size == x.size - 1
    del x
    gc.collect()
    buffers = [buffer for own in gc.get_objects() if type(own) is kw._program.Program for buffer in own._constants]
    assert all(buffer.read().size < 2**20 for buffer in buffers)


def test_large_operations_and_old_traces_keep_no_buffers(configured):
    configured(max_memory="64MiB")
    negated = kw.jit(np.negative)
    for extra in range(8):
        x = kw.full(2**20 + extra, 1, "f4")
        assert negated(x + x)[-1] == -2
    assert len(kw._device.context()._loaded) <= 2
    kw.release_memory()
    assert not kw._device.context()._loaded and negated(x)[0] == -1
