// CodeMirror, set up for Python.
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/** Tab indents only once the reader has begun to edit, so that tabbing through changes nothing. */
function indentWhileEditing() {
  let isEditing = false;
  const indent = (command) => (view) => isEditing && command(view);
  return [
    EditorView.domEventObservers({
      blur: () => (isEditing = false),
      click: () => (isEditing = true),
      keydown({ key }) {
        if (key !== "Tab" && key !== "Shift") isEditing = key !== "Escape";
      },
    }),
    keymap.of([{ key: "Tab", run: indent(indentMore), shift: indent(indentLess) }]),
  ];
}

/** Return an editor with a `dom` element and a `value`, like a text area's. */
export function codeEditor({ value, label, describedBy, onInput, onSubmit }) {
  const submit = () => (onSubmit(), true);
  const view = new EditorView({
    doc: value,
    extensions: [
      keymap.of(["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run: submit }))),
      indentWhileEditing(),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
      [lineNumbers(), history(), bracketMatching(), closeBrackets(), indentOnInput()],
      [python(), indentUnit.of("    "), syntaxHighlighting(classHighlighter)],
      EditorView.contentAttributes.of({ "aria-label": label, "aria-describedby": describedBy, tabindex: 0 }),
      EditorView.updateListener.of((update) => update.docChanged && onInput()),
    ],
  });
  return {
    dom: view.dom,
    get value() {
      return view.state.doc.toString();
    },
    set value(insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
    },
  };
}
