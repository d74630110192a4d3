"""Run the command line as ``python -m winnowkit``."""

from winnowkit.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
