"""What Gluon's cells and `jmx.rnn`'s have in common, written once for arrays and Symbols."""
