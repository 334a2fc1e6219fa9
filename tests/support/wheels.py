"""Makes tiny wheels, so that a test can pin and install packages with no network."""

import zipfile


def write_wheel(folder, name, version, needs=()):
    """The package has a `VERSION`, and a script of its own name that prints it."""
    folder.mkdir(parents=True, exist_ok=True)
    about = f"{name}-{version}.dist-info"
    members = {
        f"{name}.py": f"VERSION = {version!r}\n\ndef main():\n    print(__name__, VERSION)\n",
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + "".join(f"Requires-Dist: {other}\n" for other in needs),
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in members.items():
            wheel.writestr(path, text)
        wheel.writestr(f"{about}/RECORD", "".join(f"{path},,\n" for path in members))


def write_requirements(folder, *lines):
    """Requirements that are met from `folder/wheels` alone."""
    path = folder / "requirements.txt"
    path.write_text("\n".join(["--no-index", "--find-links wheels", *lines]))
    return path
