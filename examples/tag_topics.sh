#!/bin/sh
# Tag news stories with any number of topics, from the command line.
#
#     sh examples/tag_topics.sh DIRECTORY topics.wk
#
# DIRECTORY holds Reuters-21578, or data like it. A line of train.svm.xz or test.svm.xz is a story's
# topic numbers, separated by commas, and its word counts. labels.txt names topic 0, topic 1 and so on.
set -eu
data=${1:?give the directory of the data}
model=${2:?give the model file to write}

# On these stories this learner has a higher micro F1 than the default. Counts already share a scale,
# and leaving them as they are gains it about a point.
winnowkit train "$data/train.svm.xz" --model "$model" --multi-label \
    --learner AveragedPerceptron --set standardize=false
winnowkit evaluate "$data/test.svm.xz" --model "$model"

printf '\nThe first stories:\n'
winnowkit predict "$data/test.svm.xz" --model "$model" | head -n 5 | tr -d '"' | awk -F, '
    NR == FNR { name[NR - 1] = $0; next }
    { for (i = 1; i <= NF; i++) $i = name[$i]; print NF ? $0 : "(no topic)" }
' "$data/labels.txt" -
