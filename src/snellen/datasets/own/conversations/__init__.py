"""Rows that hold a conversation, as LLaMA-Factory, Qwen-VL, ShareGPT and OpenAI write them."""
