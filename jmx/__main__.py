import sys

from jmx.cli import main

sys.exit(main())
