"""The studio's job queue and its installation check, without a server."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from types import SimpleNamespace

from gtr_ctrl.studio import assets, job_queue


def test_a_cancelled_waiting_job_frees_its_slot():
    release, started = threading.Event(), []

    async def run_scenario():
        queue = job_queue.JobQueue()

        def submit_job(name):
            def run_job(_):
                started.append(name)
                return release.wait(60)

            disconnect = asyncio.Event()
            return asyncio.create_task(queue.run(SimpleNamespace(receive=disconnect.wait), name, run_job)), disconnect

        *accepted, (waiting, disconnect) = [submit_job(str(index)) for index in range(queue.capacity)]
        rejected, _ = submit_job("rejected")
        await asyncio.wait([rejected])
        disconnect.set()
        await asyncio.wait([waiting], timeout=10)
        assert (rejected.exception().status_code, waiting.exception().status_code) == (503, 499)
        accepted.append(submit_job("replacement"))
        await asyncio.sleep(0)
        release.set()
        assert all(await asyncio.gather(*(task for task, _ in accepted)))
        assert sorted(started) == sorted([*map(str, range(len(accepted) - 1)), "replacement"])

    with ThreadPoolExecutor(1) as pool:  # Playwright may own the main thread's event loop
        pool.submit(asyncio.run, run_scenario()).result()


def test_an_install_without_npm_is_reported(run_cli, monkeypatch):
    import_module("gtr_ctrl.studio.app")  # before the patch, which other tests must not see
    monkeypatch.setattr(assets, "STATIC_DIRECTORY", ".")
    run_cli("studio", "--no-browser").assert_error(1, "npm", "install Node.js")
    for arguments in (["--help"], ["studio", "--help"]):
        result = run_cli(*arguments)
        assert result.exit_code == 0
        assert "not installed" in " ".join(result.stdout.split())
