from facegraph.cli import main

main()
