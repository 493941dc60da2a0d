from samesense.cli.app import main

main()
