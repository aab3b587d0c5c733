from tiltyard.cli.app import main

main()
