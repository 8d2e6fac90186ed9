import os
import subprocess
import sys


def read_only_outputs(user, store, *commands):
    """What each command prints while neither the store nor its folder can be written."""
    folder = store.parent
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    # Root may write anywhere, until it gives up that right.
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    main = [*powerless, sys.executable, "-c", "import mainblock; mainblock.main()"]
    setting = f"STORE_URL={store}"
    options = {"cwd": user.folder, "env": user.env, "text": True}
    try:
        return {name: subprocess.check_output([*main, name, "-s", setting], **options) for name in commands}
    finally:
        folder.chmod(0o755)
