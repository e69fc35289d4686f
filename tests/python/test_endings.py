"""How a server ends, and what the fixture says of that."""

import errno
import resource
import signal
import socket

import pytest


@pytest.fixture
def with_hangup(drpc_servers):
    """Starts a server that inherits this way of taking SIGHUP."""

    def start(handler):
        before = signal.signal(signal.SIGHUP, handler)
        try:
            return drpc_servers()
        finally:
            signal.signal(signal.SIGHUP, before)

    return start


def test_a_hangup_stops_it_cleanly(with_hangup):
    server = with_hangup(signal.SIG_DFL)
    server.process.send_signal(signal.SIGHUP)
    assert server.process.wait() == 0
    assert "SIGHUP: stopping" in server.log.read_text()


def test_it_outlives_a_broken_pipe_and_under_nohup_a_hangup(with_hangup):
    server = with_hangup(signal.SIG_IGN)
    for number in (signal.SIGHUP, signal.SIGPIPE, signal.SIGTERM):
        server.process.send_signal(number)
    assert server.process.wait() == 0
    assert "SIGTERM: stopping" in server.log.read_text()


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGBUS])
def test_a_crash_is_logged_and_reported(drpc_server, number):
    resource.prlimit(drpc_server.process.pid, resource.RLIMIT_CORE, (0, 0))
    drpc_server.process.send_signal(number)
    drpc_server.process.wait()
    with pytest.raises(RuntimeError, match=f"(?s)ended by itself.*{number.name} received"):
        drpc_server.kill()


def test_a_kill_from_elsewhere_is_reported(drpc_server):
    drpc_server.process.kill()
    drpc_server.process.wait()
    with pytest.raises(RuntimeError, match=r"ended by itself \(signal 9"):
        drpc_server.kill()


def test_its_port_is_held_while_it_is_down(drpc_server):
    drpc_server.kill()
    with socket.socket() as other, pytest.raises(OSError, match=f"Errno {errno.EADDRINUSE}"):
        other.bind(("127.0.0.1", int(drpc_server.address.rpartition(":")[2])))
    drpc_server.start()
    assert not drpc_server.admin.list().deployments
