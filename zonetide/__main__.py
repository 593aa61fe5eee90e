from zonetide.cli import main

main()
