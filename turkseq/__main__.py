from turkseq.cli import main

main(prog_name="turkseq")
