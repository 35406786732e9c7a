from causal_dag.cli.main import main

raise SystemExit(main())
