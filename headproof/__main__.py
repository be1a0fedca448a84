from headproof.cli import main

main()
