"""The `engrain` command. It picks the way in first, so that each imports only what it needs."""

import sys


def main() -> None:
    from engrain.cli.app import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
