//! The recorder of a static file. A prologue passes its number in the accumulator:
//!
//! ```ts
//! class Recorder {
//!   static seen = new byte[COUNT], count = 0, head = PREFIX + (Math.random() * 1e9).toInt() + ':'
//!   static report(method: int) {
//!     if (seen[method]) return
//!     seen[method] = 1
//!     console.log(head + count++ + ':' + Date.now() + ':' + method + ';')
//!   }
//! }
//! ```
//!
//! All threads share these fields without a lock. A race can repeat a report or its number, but loses none.

use super::Recorder;
use super::writer::{NewClass, Writer, add_member, add_proto};
use crate::edit::{Body, Editor, Instruction, Origin, Register, Type};
use crate::error::{Error, Result};
use crate::format::flags::{IS_PUBLIC, IS_STATIC, PUBLIC_STATIC};
use crate::format::known::ROOT_CLASS;
use crate::format::tags::PRIMITIVES;
use crate::format::{Kind, Version, text};
use crate::graph::{Draft, Graph, ItemId, MethodId};

const CONSOLE: &str = "Lstd/core/Console;";
/// The standard library had other names before this version.
const VERSION: Version = Version([0, 1, 0, 7]);

pub struct Static {
    report: MethodId,
}

impl Recorder for Static {
    fn prologue(&self, _: &Graph, editor: &Editor, number: usize, origin: Origin) -> Vec<Instruction> {
        let call = editor.op("call.acc.short", &[Register::UNUSED.into(), 0, self.report.into()], origin);
        vec![editor.op("ldai", &[number as i64], origin), call]
    }
}

/// What the recorder uses of the standard library, as operands.
struct Library {
    bytes: ItemId,
    string: ItemId,
    console: i64,
    log: i64,
    now: i64,
    random: i64,
    concatenate: i64,
    show_int: i64,
    show_long: i64,
}

fn foreign_class(graph: &mut Graph, descriptor: &str) -> ItemId {
    let is_it = |&id: &ItemId| graph.kind(id) == Kind::ForeignClass && graph.text(id) == descriptor.as_bytes();
    // Merging has bound all references to the first class of each name.
    graph.ids().find(is_it).unwrap_or_else(|| {
        let mut draft = Draft::default();
        text::put_string(&mut draft, descriptor.as_bytes());
        graph.add(Kind::ForeignClass, &draft)
    })
}

impl Library {
    fn new(graph: &mut Graph) -> Self {
        let [string, console, globals, builder, date, math] =
            ["String", "Console", "ETSGLOBAL", "StringBuilder", "Date", "Math"]
                .map(|name| foreign_class(graph, &format!("Lstd/core/{name};")));
        let (text, int, long) = (Type::Reference(string), Type::Primitive("i32"), Type::Primitive("i64"));
        let mut method = |owner, name, flags, result, arguments: &[Type]| -> i64 {
            let proto = Some(add_proto(graph, result, arguments));
            add_member(graph, Kind::ForeignMethod, owner, name, proto, flags, Vec::new()).into()
        };
        Self {
            log: method(console, "log", IS_PUBLIC, Type::Void, &[text]),
            now: method(date, "now", PUBLIC_STATIC, long, &[]),
            random: method(math, "random", PUBLIC_STATIC, Type::Primitive("f64"), &[]),
            concatenate: method(builder, "concatStrings", PUBLIC_STATIC, text, &[text, text]),
            show_int: method(builder, "toString", PUBLIC_STATIC, text, &[int]),
            show_long: method(builder, "toString", PUBLIC_STATIC, text, &[long]),
            console: add_member(
                graph,
                Kind::ForeignField,
                globals,
                "console",
                Some(console),
                PUBLIC_STATIC,
                Vec::new(),
            )
            .into(),
            bytes: foreign_class(graph, "[B"),
            string,
        }
    }

    /// Appends the number in the accumulator and a separator to the string in register 0, and loads that.
    fn append(&self, code: &mut Writer, show: i64, separator: &str) {
        code.op("call.acc.short", &[Register::UNUSED.into(), 0, show]);
        code.op("call.acc.short", &[0, 1, self.concatenate]).op("sta.obj", &[0]).named("lda.str", separator, &[]);
        code.op("call.acc.short", &[0, 1, self.concatenate]).op("sta.obj", &[0]);
    }
}

fn check(graph: &Graph) -> Result<()> {
    let cause = if graph.format.version != VERSION {
        format!("the standard library of static bytecode {} is not known", graph.format.version)
    } else if graph.classes.iter().any(|&class| graph.text(class) == CONSOLE.as_bytes()) {
        "this is the standard library, which writes the reports".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::new(cause, format_args!("instrument an app's own files of version {VERSION}"))
        .in_file(graph.sources[0].name))
}

pub fn add_recorder(graph: &mut Graph, editor: &mut Editor, mut class: NewClass) -> Result<Static> {
    check(graph)?;
    let library = Library::new(graph);
    let int = ItemId(PRIMITIVES.iter().take_while(|&&name| name != "i32").count() as u32);
    let [seen, head, count] = [("seen", library.bytes), ("head", library.string), ("count", int)]
        .map(|(name, kind)| i64::from(class.add_field(graph, name, kind)));
    let [report, initialise] = [("report", PUBLIC_STATIC, &[Type::of(int)][..]), ("<cctor>", IS_STATIC, &[])].map(
        |(name, flags, arguments)| {
            let proto = Some(add_proto(graph, Type::Void, arguments));
            Body::new(class.add_method(graph, name, proto, flags), 2, arguments.len() as u32)
        },
    );
    let (recorder, prefix, unused) = (Static { report: report.method }, class.build.prefix(), Register::UNUSED.into());
    let methods = class.build.methods.len();
    class.definition.parent = Some(foreign_class(graph, ROOT_CLASS));
    class.finish(graph);

    let mut code = Writer::new(graph, editor, initialise);
    code.op("movi", &[1, methods as i64]).op("newarr", &[0, 1, library.bytes.into()]);
    code.op("lda.obj", &[0]).op("ststatic.obj", &[seen]).named("lda.str", &prefix, &[]).op("sta.obj", &[0]);
    code.op("call.short", &[unused, unused, library.random]).op("fmovi.64", &[1, 1e9f64.to_bits() as i64]);
    library.append(code.op("fmul2.64", &[1]).op("f64toi32", &[]), library.show_int, ":");
    code.op("ststatic.obj", &[head]).op("return.void", &[]);
    code.finish();

    let method = Register::argument(0).into();
    let mut code = Writer::new(graph, editor, report);
    code.op("ldstatic.obj", &[seen]).op("sta.obj", &[0]).op("lda", &[method]).op("ldarr.8", &[0]);
    code.skip("jeqz", |code| code.op("return.void", &[])).op("ldai", &[1]).op("starr.8", &[0, method]);
    code.op("ldstatic.obj", &[head]).op("sta.obj", &[0]);
    code.op("ldstatic", &[count]).op("sta", &[1]).op("addi", &[1]).op("ststatic", &[count]);
    library.append(code.op("lda", &[1]), library.show_int, ":");
    library.append(code.op("call.short", &[unused, unused, library.now]), library.show_long, ":");
    library.append(code.op("lda", &[method]), library.show_int, ";");
    code.op("ldstatic.obj", &[library.console]).op("call.acc.short", &[0, 0, library.log]).op("return.void", &[]);
    code.finish();
    Ok(recorder)
}
