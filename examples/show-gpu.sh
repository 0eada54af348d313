#!/bin/sh
# Stands in for real work: says which card it has, and keeps it for a moment.
echo "job $ALLOT_JOB_ID started at $(date +%T) with CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES" "$@"
sleep 2
