agent_config: null
analysis_report: false
api_key: '**********'
api_url: http://127.0.0.1:45891/v1
chat_template: null
collect_perf: true
dataset_args:
  general_vmcq:
    local_path: data
    subset_list:
    - warm
    - cold
dataset_hub: modelscope
datasets:
- general_vmcq
debug: false
dry_run: false
enable_progress_tracker: false
eval_backend: Native
eval_batch_size: 8
eval_config: null
eval_type: openai_api
evalscope_version: 1.14.1
evaluation_identity:
  benchmarks:
    general_vmcq:
      cache_source: null
      evaluation_version: v1.0
      fingerprint: sha256:b1d4bd8f492ffc1f386c94a2697de66ba4b3f265fe7bfa8e965b6862f7f7daa0
      review_pending: false
  schema_version: 1
generation_config:
  batch_size: 8
  max_tokens: 64
  temperature: 0.0
ignore_errors: false
judge:
  aggregation: mean
  contract:
    prompt_template: null
    score_mapping: null
    score_type: pattern
    system_prompt: null
  min_valid_judges: 1
  models: []
  position_swap: auto
  repeats: 1
  strategy: auto
limit: null
model: toy
model_args: {}
model_id: toy
model_task: text_generation
no_timestamp: false
repeats: 1
rerun_review: false
resolved_benchmarks:
  general_vmcq:
    aggregation: mean
    dataset_hub: modelscope
    dataset_id: data
    dataset_revision: null
    default_subset: default
    eval_split: val
    extra_params: {}
    few_shot_num: 0
    few_shot_prompt_template: null
    few_shot_random: false
    filters: null
    max_image_bytes: null
    metric_list:
    - accuracy
    name: general_vmcq
    primary_metric: null
    prompt_template: 'Answer the following multiple choice question. The last line
      of your response should be of the following format: ''ANSWER: [LETTER]'' (without
      quotes) where [LETTER] is one of {letters}. Think step by step before answering.


      {question}


      {choices}'
    query_template: null
    sandbox_config: {}
    shuffle: false
    shuffle_choices: false
    subset_list:
    - warm
    - cold
    system_prompt: null
    train_split: dev
sandbox:
  default_config: {}
  enabled: false
  engine: docker
  manager_config: {}
  pool_size: null
sandbox_manager_config: {}
sandbox_type: docker
seed: 42
stream: null
timeout: null
use_cache: null
use_sandbox: false
work_dir: o1/20261229_043553
