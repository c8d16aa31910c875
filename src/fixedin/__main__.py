from fixedin.cli.main import main

raise SystemExit(main())
