#!/bin/bash
# Trains the starter's second adapter on two CPU cores: train.sh CORPUS ADAPTER.safetensors
set -euo pipefail

# glibc would hand each large tensor back to the system, and fault it in again at every step.
export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=20000000000
export OMP_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo
accelerate launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 -m fim_lsp \
  tune "$1" --model starter-1 --name next-starter --minutes 78 --batch 4 --learning-rate 5e-4 \
  --context 160 --fim-rate 1 --layouts anchored=2,psm=1 --spans editor=8,character=1,syntax=1 \
  --loss middle --bridge 130000 --holes 20

python - "$2" <<'END'
import sys

from safetensors.numpy import load_file, save_file

from fim_lsp.train.run import Run

adapter = load_file(Run("next-starter").folder / "adapter/adapter_model.safetensors")
save_file({name: one.astype("float16") for name, one in adapter.items()}, sys.argv[1])
END
