"""The rules of benchmarks' authors and of other harnesses, for the protocols named after them.

None of them guesses or calls a judge: where its original would, a rule finds no answer.
"""

from msgspec.structs import replace

from snellen.parsing.peers import authors, lmms_eval, math_vision, mmmu, vlmevalkit
from snellen.parsing.peers.rules import parser

LMMS_EVAL = parser(choice=lmms_eval.best_form, yes_no=lmms_eval.yes_no)
LMMS_EVAL_MMBENCH = replace(parser(choice=lmms_eval.mmbench), peer_with_judge="lmms-eval")
LMMS_EVAL_MMMU = parser(choice=mmmu.loose_choice, yes_no=mmmu.yes_no, text=mmmu.conclusions)
LMMS_EVAL_MMT = parser(choice=mmmu.letter_alone)
FIRST_CHARACTER = parser(choice=lmms_eval.first_character)
FIRST_LETTER = parser(choice=lmms_eval.first_letter)
LEADING_LETTER = parser(choice=lmms_eval.leading_letter)
VLMEVALKIT = replace(
    parser(choice=vlmevalkit.choice, yes_no=vlmevalkit.yes_no), peer_with_judge="VLMEvalKit"
)
VLMEVALKIT_2024 = replace(
    parser(choice=vlmevalkit.choice_2024, yes_no=vlmevalkit.yes_no), peer_with_judge="VLMEvalKit"
)
MMMU = parser(choice=mmmu.choice, yes_no=mmmu.yes_no, text=mmmu.conclusions)
MMMU_PRO = parser(choice=mmmu.pro_choice)
BLINK = replace(parser(choice=authors.blink), peer_with_judge="BLINK")
MATH_VISION = parser(choice=math_vision.read, yes_no=math_vision.read, text=math_vision.read)
WE_MATH = parser(choice=authors.we_math)
ZEROBENCH = parser(yes_no=authors.zerobench, text=authors.zerobench)
CV_BENCH = parser(choice=authors.cv_bench)
GPQA = parser(choice=authors.gpqa)
MANTIS = parser(choice=authors.mantis, yes_no=authors.after_cue, text=authors.after_cue)
MME = parser(yes_no=authors.mme)
MMSTAR = parser(choice=authors.mmstar)
POPE = parser(yes_no=authors.pope)
SCIENCEQA = parser(choice=authors.scienceqa)
