from lmf.cli import main

main()
