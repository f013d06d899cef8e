from forestep.cli import main

main()
