// The least that a target must offer for the generated instruction records, here called instrs.td, to compile in it.
include "llvm/Target/Target.td"

let Namespace = "Toy" in
  foreach name = ["P0", "H0", "W0", "L0"] in
    def name : Register<name>;

def B1 : RegisterClass<"Toy", [i1], 8, (add P0)>;
def B16 : RegisterClass<"Toy", [i16], 16, (add H0)>;
def B32 : RegisterClass<"Toy", [i32, v2f16, f32], 32, (add W0)>;
def B64 : RegisterClass<"Toy", [i64, f64], 64, (add L0)>;

class NVPTXInst<dag outs, dag ins, string text, list<dag> patterns = []> : Instruction {
  let Namespace = "Toy";
  let OutOperandList = outs;
  let InOperandList = ins;
  let AsmString = text;
  let Pattern = patterns;
}

def addr : ComplexPattern<pAny, 2, "selectAddress">;
def Base : Operand<pAny>;
def ADDR : Operand<pAny> { let MIOperandInfo = (ops Base, i32imm); }
def MmaCode : Operand<i32> { let PrintMethod = "printMmaCode"; }

def AS_match {
  code generic = [{ return space(N) == 0; }];
  code global = [{ return space(N) == 1; }];
  code shared = [{ return space(N) == 3; }];
}

def VersionOf : SDNodeXForm<imm, [{ return version(); }]>;
def ptx { dag version = (VersionOf (i32 0)); }

class hasSM<int version> : Predicate<"Subtarget->getSmVersion() >= " # version>;
class hasPTX<int version> : Predicate<"Subtarget->getPTXVersion() >= " # version>;

include "instrs.td"

defm : RemapAllTargetPseudoPointerOperands<B64>;
def ToyInstrInfo : InstrInfo;
def Toy : Target { let InstructionSet = ToyInstrInfo; }
