//! Schemas, and reading answers.

use serde_json::{Value, json};

use crate::agent::answer::{ANSWER_LIMIT, from_json, from_message, parse, schema_of, strict};
use crate::agent::turn::Halt;
use crate::mission::{Judgement, JurorAnswer, Plan, Verdict};
use crate::process::Mask;

fn verdict(answer: Value) -> Result<Verdict, Halt> {
    parse(answer, &Mask::default())
}

fn complaint<T: std::fmt::Debug>(result: Result<T, Halt>) -> String {
    let Err(Halt::Failed(why)) = result else { panic!("{result:?}") };
    why
}

#[test]
fn nulls_missing_lists_and_unknown_fields_are_tolerated() {
    let finding = json!({"severity": "minor", "area": "code", "text": "Hm.", "evidence": null, "security": null});
    let verdict = verdict(json!({"outcome": "pass", "coverage": null, "mood": "good", "findings": [finding]})).unwrap();
    assert_eq!((verdict.outcome, verdict.findings.len()), (Judgement::Pass, 1));
}

#[test]
fn a_wrong_value_is_named_with_its_place() {
    let findings = json!([{"severity": "major", "area": "code", "text": "Hm."}]);
    let why = complaint(verdict(json!({"outcome": "reject", "findings": findings})));
    assert!(why.ends_with("findings[0].severity: unknown variant `major`, expected `blocker` or `minor`"), "{why}");
    assert!(complaint(verdict(json!({"outcome": null}))).ends_with("missing field `outcome`"));
    assert!(complaint(verdict(json!(["pass"]))).ends_with("a JSON object"));
}

#[test]
fn a_secret_in_an_answer_is_masked() {
    let mut mask = Mask::default();
    mask.add("made-up-välue");
    let answer = from_json(br#"{"outcome": "pass", "summary": "It is made-up-v\u00e4lue."}"#).unwrap();
    assert_eq!(parse::<Verdict>(answer, &mask).unwrap().summary, "It is [masked].");
}

#[test]
fn an_answer_past_the_limit_is_refused() {
    assert_eq!(complaint(from_json(&vec![b' '; ANSWER_LIMIT + 1])), "The answer is larger than 8 MiB");
}

#[test]
fn the_answer_is_found_at_the_end_of_a_message() {
    let messages = [
        "{\"n\": 1}",
        "Here it is: {\"n\": 1}",
        "I read `fn f() {}`.\n\n```json\n{\n  \"n\": 1\n}\n```\nThat is all.",
        "I read:\n```c\nint f()\n{\n  return 1;\n}\n```\n{\"n\": 1}",
        "A draft:\n{\"n\": 0, \"list\": [\n{\"n\": 2}]}\nOn reflection:\n{\"n\": 1}",
    ];
    for message in messages {
        assert_eq!(from_message(message), Ok(json!({"n": 1})), "{message}");
    }
}

#[test]
fn a_sound_object_beside_a_broken_one_is_not_the_answer() {
    for message in [
        "{\"outcome\": \"pass\"}\nNo, wait:\n{\"outcome\": \"rej",
        "{\"outcome\": \"pass\"}\nNo, wait:\n{outcome: reject}",
        "{\"a\": [\n{\"outcome\": \"pass\"}",
    ] {
        assert!(complaint(from_message(message)).starts_with("The answer is not valid JSON"), "{message}");
    }
}

#[test]
fn every_schema_meets_the_rules_of_strict_mode() {
    fn check(schema: &Value) {
        let Value::Object(keywords) = schema else { panic!("{schema}") };
        let allowed = "type description properties required additionalProperties items enum anyOf minimum maximum";
        assert!(keywords.keys().all(|keyword| allowed.split(' ').any(|known| known == keyword)), "{schema}");
        let fields = schema["properties"].as_object();
        if let Some(fields) = fields {
            assert_eq!(schema["required"], json!(fields.keys().collect::<Vec<_>>()));
            assert_eq!(schema["additionalProperties"], false);
        }
        let choices = schema["anyOf"].as_array().into_iter().flatten();
        fields.into_iter().flat_map(|fields| fields.values()).chain(schema.get("items")).chain(choices).for_each(check);
    }
    for schema in [schema_of::<Plan>(), schema_of::<Verdict>(), schema_of::<JurorAnswer>()] {
        check(&strict(&schema));
    }
    assert!(strict(&schema_of::<Plan>())["properties"]["title"].is_object(), "a field may be named like a keyword");
}
