"""How one daemon differs from another: Docker or Podman, rootless, confined, or in a VM."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docker.types import DeviceRequest


@dataclass(frozen=True)
class Traits:
    version: str
    is_podman: bool
    machine: str  # as `uname -m` says there
    memory_mb: int
    security: tuple[str, ...]
    data_folder: str
    host_name: str

    @classmethod
    def read(cls, info: Mapping[str, Any], version: Mapping[str, Any]) -> Traits:
        parts = [part.get("Name", "") for part in version.get("Components") or []]
        security = set(info.get("SecurityOptions") or ())
        if info.get("Rootless"):  # older Podmans say so only here
            security.add("name=rootless")
        return cls(
            version=version["Version"],
            is_podman=any("Podman" in part for part in parts),
            machine=info["Architecture"],
            memory_mb=info["MemTotal"] >> 20,
            security=tuple(sorted(security)),
            data_folder=info.get("DockerRootDir", ""),
            host_name=info.get("Name", ""),
        )

    def has(self, feature: str) -> bool:
        return any(option.split(",")[0] == f"name={feature}" for option in self.security)

    @property
    def description(self) -> str:
        product = "Podman" if self.is_podman else "Docker"
        return f"{product} {self.version}" + (", rootless" if self.has("rootless") else "")

    @property
    def security_options(self) -> list[str]:
        options = []
        # AppArmor lets the snap's daemon start no program under this option.
        if not self.data_folder.startswith("/var/snap/"):
            options.append("no-new-privileges")
        # Relabelling the mounts instead would change files that other labs share.
        if self.has("selinux"):
            options.append("label=disable")
        return options

    @property
    def gpu_request(self) -> DeviceRequest:
        if self.is_podman:  # it drops any other kind of request in silence
            return DeviceRequest(driver="cdi", device_ids=["nvidia.com/gpu=all"])
        return DeviceRequest(count=-1, capabilities=[["gpu"]])


def podman_address() -> str:
    """Where `podman.socket` listens for this user."""
    if address := os.environ.get("CONTAINER_HOST"):
        return address
    uid = os.getuid()
    runtime = os.environ.get("XDG_RUNTIME_DIR", f"/run/user/{uid}") if uid else "/run"
    return f"unix://{Path(runtime, 'podman/podman.sock')}"
