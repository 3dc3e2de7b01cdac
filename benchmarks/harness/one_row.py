"""Prints the CPU seconds in which a saved model predicts one row of a pandas frame, under any build."""

import sys
import time
import timeit

import pandas as pd

import ordrank

model, row = ordrank.load(sys.argv[1]), pd.read_csv(sys.argv[2], nrows=1).drop(columns="rank")
print(min(timeit.repeat(lambda: model.predict(row), timer=time.process_time, number=50, repeat=5)) / 50)
