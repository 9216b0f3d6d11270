import subprocess

from playwright.sync_api import expect

from tests.support.processes import scratch_environment


def test_its_command_works_as_shown_with_no_followspot_on_the_path(visit, own_server, tmp_path):
    page = visit("/", on=own_server.start())
    command = page.locator(".first-screen pre", has_text="curl").inner_text()

    environment = scratch_environment(own_server.home) | {"PATH": "/usr/bin:/bin", "no_proxy": "*"}
    subprocess.run(["sh", "-c", command], cwd=tmp_path, env=environment, check=True, timeout=120)

    expect(page.get_by_role("link", name="hello")).to_be_visible()
