#!/usr/bin/env python
from replab.cli import main

if __name__ == "__main__":
    main()
