"""Prints the tokens of a text or, without one, the text of the tokens on the standard input."""

import argparse
import sys

from tokenizers import Tokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="the model's name on Hugging Face")
    parser.add_argument("text", nargs="?")
    arguments = parser.parse_args()
    tokenizer = Tokenizer.from_pretrained(arguments.repository)
    if arguments.text is None:
        print(tokenizer.decode([int(word) for word in sys.stdin.read().split()]))
    else:
        print(*tokenizer.encode(arguments.text).ids)


if __name__ == "__main__":
    main()
