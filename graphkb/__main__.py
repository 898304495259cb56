from graphkb.cli.main import main

main()
