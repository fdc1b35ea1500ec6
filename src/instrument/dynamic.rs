//! The recorder of a dynamic file.
//!
//! A call would need a register for its argument, so a prologue stores its number in a global that has a setter.
//! Each thread has globals of its own, and enters the file through a module's body or a concurrent function. Those
//! install the setter first:
//!
//! ```js
//! function install() {
//!   if (globalThis.NAME_on) return;
//!   const seen = new Uint8Array(COUNT), head = PREFIX + (Math.random() * 1e9 | 0) + ':', now = Date.now;
//!   const output = globalThis.console, log = output ? output.info : globalThis.print;
//!   let count = 0;
//!   const report = method => {
//!     if (seen[method]) return;
//!     seen[method] = 1;
//!     log.call(output, head + count++ + ':' + now() + ':' + method + ';');
//!   };
//!   Object.defineProperty(globalThis, NAME, { set: report });
//!   Object.defineProperty(globalThis, NAME_on, { value: true });
//! }
//! ```
//!
//! It keeps the built-in functions that it finds, since the app may replace them with code that would report too.

use super::writer::{NewClass, Writer, add_proto};
use super::{Build, Recorder};
use crate::edit::{Body, Editor, Instruction, Origin, Register, Type};
use crate::format::flags::{ARROW_FUNCTION, CONCURRENT, KIND_SHIFT};
use crate::format::known::{ENTRY_METHODS, HIDDEN_ARGUMENTS};
use crate::graph::{Graph, MethodId, StringId};

// The slots of the environment that `install` shares with `report`.
const SEEN: i64 = 0;
const HEAD: i64 = 1;
const NOW: i64 = 2;
const OUTPUT: i64 = 3;
const LOG: i64 = 4;
const COUNT: i64 = 5;
const SLOTS: i64 = 6;

pub struct Dynamic {
    global: StringId,
    install: MethodId,
}

impl Recorder for Dynamic {
    fn prologue(&self, graph: &Graph, editor: &Editor, number: usize, origin: Origin) -> Vec<Instruction> {
        let is_entry = ENTRY_METHODS.map(str::as_bytes).contains(&graph.name(origin.method))
            || graph.flags(origin.method) >> KIND_SHIFT & 7 == CONCURRENT;
        let install = [("definefunc", &[self.install.into(), 0][..]), ("callarg0", &[])];
        let report = [("ldai", &[number as i64][..]), ("stglobalvar", &[self.global.into()])];
        let steps = install.iter().filter(|_| is_entry).chain(&report);
        steps.map(|(mnemonic, operands)| editor.op(mnemonic, operands, origin)).collect()
    }
}

pub fn add_recorder(graph: &mut Graph, editor: &mut Editor, mut class: NewClass) -> Dynamic {
    let [report, install] =
        [("report", HIDDEN_ARGUMENTS + 1), ("install", HIDDEN_ARGUMENTS)].map(|(name, arguments)| {
            let any = Type::Primitive("any");
            let proto = graph.format.has_protos.then(|| add_proto(graph, any, &vec![any; arguments as usize]));
            Body::new(class.add_method(graph, name, proto, ARROW_FUNCTION), 4, arguments)
        });
    let (global, build) = (format!("__{}", class.build.recorder_name()), class.build);
    let recorder = Dynamic { global: graph.intern(global.as_bytes()), install: install.method };
    class.finish(graph);
    write_install(Writer::new(graph, editor, install), &global, build, report.method);
    write_report(Writer::new(graph, editor, report));
    recorder
}

fn write_install(mut code: Writer, global: &str, build: &Build, report: MethodId) {
    let (prefix, methods) = (&build.prefix(), build.methods.len());
    let installed = format!("{global}_on");
    code.named("ldglobalvar", &installed, &[]).op("istrue", &[]).skip("jeqz", |code| code.op("returnundefined", &[]));
    code.op("newlexenv", &[SLOTS]).op("ldai", &[0]).op("stlexvar", &[0, COUNT]);

    code.named("ldglobalvar", "Uint8Array", &[]).op("sta", &[0]).op("ldai", &[methods as i64]).op("sta", &[1]);
    code.op("newobjrange", &[2, 0]).op("stlexvar", &[0, SEEN]);

    code.named("ldglobalvar", "Math", &[]).named("ldobjbyname", "random", &[]).op("callarg0", &[]).op("sta", &[0]);
    code.op("ldai", &[1_000_000_000]).op("mul2", &[0]).op("sta", &[0]).op("ldai", &[0]).op("or2", &[0]).op("sta", &[1]);
    code.named("lda.str", prefix, &[]).op("sta", &[0]).op("lda", &[1]).op("add2", &[0]).op("sta", &[0]);
    code.named("lda.str", ":", &[]).op("add2", &[0]).op("stlexvar", &[0, HEAD]);

    code.named("ldglobalvar", "Date", &[]).named("ldobjbyname", "now", &[]).op("stlexvar", &[0, NOW]);
    code.named("ldglobalvar", "print", &[]).op("stlexvar", &[0, LOG]);
    code.named("ldglobalvar", "console", &[]).op("stlexvar", &[0, OUTPUT]).op("istrue", &[]).skip("jeqz", |code| {
        code.op("ldlexvar", &[0, OUTPUT]).named("ldobjbyname", "info", &[]).op("stlexvar", &[0, LOG])
    });

    code.named("ldglobalvar", "Object", &[]).op("sta", &[0]).op("ldglobal", &[]).op("sta", &[1]);
    let setter = (global, "set", "definefunc", &[report.into(), 1][..]);
    for (name, attribute, load, operands) in [setter, (&installed, "value", "ldtrue", &[])] {
        code.named("lda.str", name, &[]).op("sta", &[2]).op("createemptyobject", &[]).op("sta", &[3]);
        code.op(load, operands).named("stobjbyname", attribute, &[3]);
        code.op("lda", &[0]).named("ldobjbyname", "defineProperty", &[]).op("callthis3", &[0, 1, 2, 3]);
    }
    code.op("returnundefined", &[]);
    code.finish();
}

fn write_report(mut code: Writer) {
    let method = Register::argument(HIDDEN_ARGUMENTS).into();
    code.op("ldlexvar", &[0, SEEN]).op("sta", &[0]).op("lda", &[method]).op("ldobjbyvalue", &[0]).op("istrue", &[]);
    code.skip("jeqz", |code| code.op("returnundefined", &[])).op("ldai", &[1]).op("stobjbyvalue", &[0, method]);

    let append = |code: &mut Writer, separator| {
        code.op("add2", &[0]).op("sta", &[0]).named("lda.str", separator, &[]).op("add2", &[0]).op("sta", &[0]);
    };
    append(code.op("ldlexvar", &[0, HEAD]).op("sta", &[0]).op("ldlexvar", &[0, COUNT]), ":");
    append(code.op("ldlexvar", &[0, NOW]).op("callarg0", &[]), ":");
    append(code.op("lda", &[method]), ";");
    code.op("ldlexvar", &[0, COUNT]).op("inc", &[]).op("stlexvar", &[0, COUNT]);
    code.op("ldlexvar", &[0, OUTPUT]).op("sta", &[1]).op("ldlexvar", &[0, LOG]).op("callthis1", &[1, 0]);
    code.op("returnundefined", &[]);
    code.finish();
}
