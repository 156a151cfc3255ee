from thence.cli import main

main(prog_name="thence")
