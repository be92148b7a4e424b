from rt_platform.cli.app import main

main()
