#!/bin/sh
# Stands in for Maude: prints the file that the first line of the model names.
read -r output <model.maude
exec cat "$output"
