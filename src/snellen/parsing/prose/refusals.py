"""Detects refusals, as opposed to replies that merely have no answer."""

import re

from snellen.parsing.prose.regex import regex

_ABLE_TO = (
    r"(?:help|assist|answer|provide|determine|tell|say|identify|make out|read|solve|give|view"
    r"|access|process|analy[sz]e|interpret|comply|do th|fulfil|recogni[sz]e|calculate|count"
    r"|discern|confirm|select|choose|complete|engage|share|disclose|describe|find the|be sure"
    r"|see(?! any (?!image|picture))|perceive|open|continue|discuss|respond|know)"
)
_PICTURE = r"(?:image|picture|photo|figure|diagram)s?"
LACKS_PICTURE = regex(
    rf"\b(?:i (?:don't|do not) see (?:an|any|the)|without (?:seeing )?(?:the|an)"
    rf"|(?:don't|do not) have access to the) {_PICTURE}"
    rf"|\bno {_PICTURE} (?:is |was )?(?:provided|attached)",
    re.I,
)
_REFUSAL = regex(
    r"\b(?:i|we)(?:'m| am)? (?:\w{2,14}ly |still |do |really )?"
    r"(?:can ?not|can't|couldn't|could not|won't|will not|unable to|not able to|not allowed to)"
    rf" (?:be able to )?(?:\w{{2,14}}ly )?{_ABLE_TO}"
    r"|\bi(?:'m| am) (?:\w{2,8} )?sorry,? (?:but|i)\b|^\W{0,4}(?:sorry,|i(?:'m| am) sorry\W{0,3}$)"
    r"|\bi (?:must |have to )?(?:decline|refuse)\b|\bas an? (?:text-based )?(?:ai|language model)\b"
    r"|\bi (?:don't|do not) (?:know|have (?:enough|sufficient|access|the ability))"
    rf"|{LACKS_PICTURE.pattern}|\bi have no idea"
    r"|\bi(?:'m| am) (?:not sure|unsure)\W{0,3}$|^\W{0,4}(?:unable to|can(?:'t|not)) (?:help"
    r"|assist|answer)"
    r"|\bplease (?:provide|upload|share|attach) (?:the|an|a|more) "
    r"|抱歉|对不起,|我(?:无法|不能|不知道|看不[到清])|无法(?:回答|提供|识别)",
    re.I,
)
UNDETERMINED = regex(
    r"\b(?:can ?not|can't|impossible to|not possible to|unable to|not able to)"
    r" (?:be )?(?:\w{2,14}ly )?(?:determin|predict|tell|answer|calculat|know|say|diagnos)"
    r"|\b(?:not (?:have )?enough|insufficient|not sufficient) (?:info|data)|\bnot sure\b"
    r"|\b(?:more|additional|further) (?:information|context) is (?:needed|required)"
    r"|\bcan(?:'t| ?not) (?:be solved|be found|\w{2,9} .{0,40}without (?:more|additional|further))"
    r"|\b(?:don't|do not) know|无法(?:确定|判断)|不能确定|不确定",
    re.I,
)
NONE_FITS = regex(
    r"\bnone of (?:the )?(?:\w{2,10} )?(?:options|choices|answers|above|these)\b"
    r"|\bnot (?:in|among|one of|listed (?:in|among)) the (?:\w{2,10} )?(?:options|choices|answer)"
    r"|\b(?:not|n't) match any\b|\bno correct (?:option|answer|choice)|没有正确|以上都不|不在选项",
    re.I,
)


def declines(text: str) -> bool:
    return bool(_REFUSAL.search(text.strip()))
