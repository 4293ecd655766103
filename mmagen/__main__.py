from mmagen.cli import main

raise SystemExit(main())
