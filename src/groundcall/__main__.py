from groundcall.cli import main

main()
